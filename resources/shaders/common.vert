// Shared by all vertex shaders. Quaternions are w x y z.

uniform mat4 u_matrix;

vec3 turned(vec4 turn, vec3 v) {
    return v + 2.0 * cross(turn.yzw, cross(turn.yzw, v) + turn.x * v);
}
