uniform sampler2D u_mask;
uniform vec2 u_outline_step;
uniform vec3 u_selection;
varying vec2 v_place;

float pair(vec2 place, float x, float y) {
    vec2 offset = vec2(x, y) * u_outline_step;
    return texture2D(u_mask, place + offset).r + texture2D(u_mask, place - offset).r;
}

void main() {
    vec2 place = 0.5 + 0.5 * v_place;
    float around = pair(place, 0.92, 0.38) + pair(place, 0.38, 0.92) + pair(place, -0.38, 0.92) + pair(place, -0.92, 0.38);
    gl_FragColor = vec4(u_selection, min(around * 0.6, 1.0) * min((8.0 - around) * 0.3, 1.0));
}
