uniform mat3 u_plane;
uniform vec2 u_foot;  // The point under the eye, along the ground.
uniform vec3 u_grid;  // The finest cells in a metre, how far they have faded, and the distance of interest.
uniform vec3 u_ground_color;
uniform vec3 u_grid_color;
uniform vec3 u_horizon;
uniform sampler2D u_image;
varying vec3 v_spoke;

// Lines about a pixel wide, which fade out before they crowd into moire.
float lines(vec2 cell, vec2 pixels_a_cell) {
    vec2 line = max(1.0 - abs(fract(cell + 0.5) - 0.5) * pixels_a_cell, 0.0);
    line *= clamp(pixels_a_cell * 0.07 - 0.15, 0.0, 1.0);
    return max(line.x, line.y);
}

void main() {
    float scale = 1.0 / max(v_spoke.z, 1e-6);
    vec2 offset = v_spoke.xy * scale;
    vec2 place = offset + u_foot;
    float away = dot(offset, offset) / (u_grid.z * u_grid.z);
    vec3 color = u_ground_color;
#if TEXTURED
    color *= texture2D(u_image, place).rgb;
#else
    vec2 cell = place * u_grid.x;
    vec2 pixels = 1.0 / (fwidth(offset) * u_grid.x + 1e-9);
    float grid = max(lines(cell, pixels) * 0.36 * (1.0 - u_grid.y * u_grid.y),
                 max(lines(cell * 0.1, pixels * 10.0) * mix(0.7, 0.36, u_grid.y),
                     lines(cell * 0.01, pixels * 100.0) * 0.7));
    color = mix(color, u_grid_color, grid / (1.0 + 0.12 * away));
#endif
#if LAMPS
    color *= sqrt(1.0 + 0.6 * lamplight(u_plane * vec3(offset, 1.0), u_up));
#endif
    gl_FragColor = vec4(mix(u_horizon, color, inversesqrt(1.0 + 0.02 * away)), 1.0);
}
