uniform vec3 u_fill;
varying vec3 v_normal;
varying vec3 v_color;

void main() {
    gl_FragColor = vec4(v_color * (0.66 + 0.4 * max(dot(normalize(v_normal), u_fill), 0.0)), 1.0);
}
