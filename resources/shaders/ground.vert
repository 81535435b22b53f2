uniform mat3 u_plane;  // Columns: two directions along the ground, and the point under the eye.
attribute vec3 a_spoke;
varying vec3 v_spoke;

void main() {
    vec4 world = vec4(u_plane * a_spoke, a_spoke.z);
    v_spoke = a_spoke;
    gl_Position = u_matrix * world;
}
