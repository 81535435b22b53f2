uniform mat3 u_plane;  // Columns: two directions along the ground, and the point under the eye.
uniform mat4 u_shadow_matrix;
attribute vec3 a_spoke;
varying vec3 v_spoke;
varying vec3 v_shadow;

void main() {
    vec4 world = vec4(u_plane * a_spoke, a_spoke.z);
    v_spoke = a_spoke;
    v_shadow = (u_shadow_matrix * world).xyz;
    gl_Position = u_matrix * world;
}
