uniform vec3 u_shade;
uniform sampler2D u_occlusion;
varying vec2 v_place;
varying vec3 v_shadow;

void main() {
    vec3 direct = mix(u_shade, vec3(1.0), sunshine(v_shadow));
    gl_FragColor = vec4(direct * mix(vec3(1.0), u_shade, 1.1 * texture2D(u_occlusion, v_place).r), 1.0);
}
