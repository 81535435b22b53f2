// Antialiasing after the fact: find which way an edge runs from the colours at a pixel's corners, and blur along it.

uniform sampler2D u_picture;
uniform vec2 u_pixel;
varying vec2 v_place;

float brightness(vec2 place, float x, float y) {
    return dot(texture2D(u_picture, place + vec2(x, y) * u_pixel).rgb, vec3(0.3, 0.5, 0.2));
}

void main() {
    vec2 place = 0.5 + 0.5 * v_place;
    float rising = brightness(place, 0.5, 0.5) - brightness(place, -0.5, -0.5);
    float falling = brightness(place, 0.5, -0.5) - brightness(place, -0.5, 0.5);
    vec2 along = vec2(falling - rising, rising + falling);
    float contrast = length(along);
    vec2 reach = along * u_pixel * (1.1 * smoothstep(0.04, 0.12, contrast) / max(contrast, 1e-4));
    gl_FragColor = vec4(0.5 * (texture2D(u_picture, place + reach).rgb + texture2D(u_picture, place - reach).rgb), 1.0);
}
