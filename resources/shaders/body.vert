uniform mat4 u_shadow_matrix;
uniform float u_shadow_texel;
uniform vec3 u_sun;
uniform vec3 u_selection;
uniform vec3 u_core_low;
uniform vec3 u_core_high;
attribute vec3 a_core;
attribute vec3 a_push;
attribute vec3 a_normal;
attribute vec2 a_uv;
attribute vec4 i_place;
attribute vec4 i_turn;
attribute vec4 i_size;
attribute vec4 i_color;
attribute vec4 i_gloss;
attribute vec4 i_glow;
attribute vec4 i_mapping;
varying vec3 v_world;
varying vec3 v_normal;
varying vec3 v_shadow;
varying vec4 v_color;
varying vec4 v_gloss;
varying vec3 v_glow;
#if PROJECTION
varying vec3 v_local;
varying vec3 v_facing;
varying vec4 v_mapping;
#endif

void main() {
    vec3 local = a_core * i_size.xyz + a_push * i_place.w;
    v_world = i_place.xyz + turned(i_turn, local);
    v_normal = turned(i_turn, a_normal);
    // Looking the shadow up a little off the surface keeps the surface from shading itself.
    vec3 lift = (v_normal * 1.6 + u_sun * 0.5) * u_shadow_texel;
    v_shadow = (u_shadow_matrix * vec4(v_world + lift, 1.0)).xyz;
    vec3 tint = u_selection * u_selection;
    v_color = vec4(i_color.rgb * i_color.rgb * (1.0 + 0.25 * i_size.w), i_color.a);
    v_gloss = vec4(i_gloss.rgb, max(i_gloss.a, 1.0));
    v_glow = i_glow.rgb * i_glow.rgb + 0.03 * i_size.w * tint;
#if PROJECTION
    v_mapping = i_mapping;
    v_facing = a_normal;
    vec3 span = (u_core_high - u_core_low) * i_size.xyz + 2.0 * i_place.w;
    vec3 centred = local - 0.5 * (u_core_low + u_core_high) * i_size.xyz;
    v_local = PROJECTION == 1 ? vec3(a_uv, 0.0) : PROJECTION == 2 ? centred / max(span, 1e-9) : centred;
#endif
    gl_Position = u_matrix * vec4(v_world, 1.0);
}
