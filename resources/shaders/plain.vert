attribute vec3 a_core;
attribute vec3 a_push;
attribute vec3 a_normal;
attribute vec4 i_place;
attribute vec4 i_turn;
attribute vec4 i_size;
attribute vec4 i_color;
varying vec3 v_normal;
varying vec3 v_color;

void main() {
    v_normal = turned(i_turn, a_normal);
    v_color = i_color.rgb;
    gl_Position = u_matrix * vec4(i_place.xyz + turned(i_turn, a_core * i_size.xyz + a_push * i_place.w), 1.0);
}
