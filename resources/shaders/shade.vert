uniform mat3 u_patch;  // Columns: half of each side, and the middle.
uniform mat4 u_shadow_matrix;
attribute vec2 a_corner;
varying vec2 v_place;
varying vec3 v_shadow;

void main() {
    vec4 world = vec4(u_patch * vec3(a_corner, 1.0), 1.0);
    v_place = 0.5 + 0.5 * a_corner;
    v_shadow = (u_shadow_matrix * world).xyz;
    gl_Position = u_matrix * world;
}
