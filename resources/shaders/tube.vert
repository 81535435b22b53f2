// A cable's vertex is an offset from its centre line. The fourth number of the centre is half its thickness.

uniform mat4 u_shadow_matrix;
uniform float u_shadow_texel;
uniform vec3 u_sun;
uniform vec3 u_eye;
uniform vec3 u_selection;
uniform float u_thinnest;
uniform float u_swell;
uniform vec4 u_tube_gloss;
uniform vec3 u_tube_glow;
uniform vec2 u_tube_state;  // Its alpha, and whether it is selected.
attribute vec4 a_centre;
attribute vec3 a_offset;
attribute vec3 a_normal;
attribute vec3 a_color;
varying vec3 v_world;
varying vec3 v_normal;
varying vec3 v_shadow;
varying vec4 v_color;
varying vec4 v_gloss;
varying vec3 v_glow;

void main() {
    // From far off a thread would fall between the pixels, so it is never drawn thinner than about one.
    float least = u_thinnest * distance(u_eye, a_centre.xyz) / a_centre.w;
    v_world = a_centre.xyz + a_offset * (max(1.0, least) + u_swell * least);
    v_normal = a_normal;
    vec3 lift = (a_normal * 1.6 + u_sun * 0.5) * u_shadow_texel;
    v_shadow = (u_shadow_matrix * vec4(v_world + lift, 1.0)).xyz;
    v_color = vec4(a_color * a_color, u_tube_state.x);
    v_gloss = vec4(u_tube_gloss.rgb, max(u_tube_gloss.a, 1.0));
    v_glow = u_tube_glow * u_tube_glow + 0.01 * u_tube_state.y * u_selection * u_selection;
    gl_Position = u_matrix * vec4(v_world, 1.0);
}
