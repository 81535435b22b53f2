// Shared by all fragment shaders. Light is added in squared colours, a cheap and close stand-in for linear sRGB.

uniform vec3 u_eye;
uniform vec3 u_up;
uniform vec3 u_sun;
uniform vec3 u_sunlight;
uniform sampler2DShadow u_shadow_map;
uniform float u_shadow_step;

// How much of the sun reaches a place in the shadow map, from 0 to 1.
float sunshine(vec3 place) {
    vec2 inset = 0.5 - abs(place.xy - 0.5);
    float border = min(inset.x, inset.y);
    place.z = min(place.z, 0.9999);
    vec3 a = vec3(0.9, 0.4, 0.0) * u_shadow_step;
    vec3 b = vec3(-a.y, a.x, 0.0);
#if DRAFT
    float lit = shadow2D(u_shadow_map, place).r;
#else
    float lit = 0.25 * (shadow2D(u_shadow_map, place + a).r + shadow2D(u_shadow_map, place - a).r
                      + shadow2D(u_shadow_map, place + b).r + shadow2D(u_shadow_map, place - b).r);
#endif
    return mix(1.0, lit, clamp(border * 40.0, 0.0, 1.0));
}

#ifdef LAMPS
uniform vec4 u_lamp_place[8];
uniform vec3 u_lamp_color[8];
uniform float u_lamp_reach;

// What the model's own lights shed on a surface. A lamp is half as bright one scene's width away.
vec3 lamplight(vec3 world, vec3 normal) {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < LAMPS; i++) {
        vec3 way = u_lamp_place[i].xyz - world * u_lamp_place[i].w;
        float spread = 1.0 + u_lamp_place[i].w * dot(way, way) / (u_lamp_reach * u_lamp_reach);
        sum += u_lamp_color[i] * max(dot(normal, normalize(way)), 0.0) / spread;
    }
    return sum;
}
#endif
