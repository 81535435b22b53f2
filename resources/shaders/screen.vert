uniform vec4 u_area;  // Two corners in clip space.
attribute vec2 a_corner;
varying vec2 v_place;

void main() {
    v_place = mix(u_area.xy, u_area.zw, 0.5 + 0.5 * a_corner);
    gl_Position = vec4(v_place, 0.9999999, 1.0);
}
