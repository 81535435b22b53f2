uniform mat3 u_rays;
uniform vec3 u_zenith;
uniform vec3 u_horizon;
uniform vec3 u_nadir;
varying vec2 v_place;

void main() {
    float rise = dot(normalize(u_rays * vec3(v_place, 1.0)), u_up);
    float away = rise * rise / (abs(rise) + 0.008);
    vec3 color = mix(u_horizon, rise > 0.0 ? u_zenith : u_nadir, 1.14 * away / (away + 0.14));
    gl_FragColor = vec4(color, 1.0);
}
