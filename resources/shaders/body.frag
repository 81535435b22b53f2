uniform vec3 u_fill;
uniform sampler2D u_image;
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

vec2 coordinates() {
#if PROJECTION == 1
    return v_local.xy;
#elif PROJECTION == 2
    vec3 side = abs(v_facing);
    if (side.x > side.y && side.x > side.z) return 0.5 + vec2(-v_local.z * sign(v_facing.x), v_local.y);
    if (side.y > side.z) return 0.5 + vec2(v_local.x, -v_local.z * sign(v_facing.y));
    return 0.5 + vec2(v_local.x * sign(v_facing.z), v_local.y);
#else
    // Of two longitudes with opposite seams, take the one that is smooth here, or the seam would show.
    float centred = atan(v_local.y, v_local.x) / 6.2831853;
    float positive = fract(centred);
    float longitude = fwidth(positive) <= fwidth(centred) + 0.01 ? positive : centred;
    return vec2(longitude, 0.5 + atan(v_local.z, length(v_local.xy)) / 3.1415927);
#endif
}
#endif

void main() {
    vec3 normal = normalize(gl_FrontFacing ? v_normal : -v_normal);
    vec3 view = normalize(u_eye - v_world);
    vec3 color = v_color.rgb;
#if PROJECTION
    vec3 texel = texture2D(u_image, coordinates() * v_mapping.xy + v_mapping.zw).rgb;
    color *= texel * texel;
#endif
    float towards_sun = max(dot(normal, u_sun), 0.0);
    float lit = sunshine(v_shadow);
    vec3 ambient = mix(vec3(0.13, 0.125, 0.12), vec3(0.33, 0.35, 0.39), 0.5 + 0.5 * dot(normal, u_up));
    float fill = max(dot(normal, u_fill), 0.0);
    vec3 light = ambient + 0.26 * fill + u_sunlight * (towards_sun * lit) + lamplight(v_world, normal);

    // Glints of the sun and of the light by the camera, and a sheen of sky that is strongest at a glancing angle.
    vec2 aligned = max(vec2(dot(normal, normalize(view + u_sun)), dot(normal, normalize(view + u_fill))), 0.0);
    vec2 glints = aligned / (v_gloss.a - v_gloss.a * aligned + aligned);
    glints *= glints;
    float glancing = 1.0 - clamp(dot(normal, view), 0.0, 1.0);
    glancing *= glancing;
    float sky = smoothstep(-0.25, 0.45, dot(reflect(-view, normal), u_up));
    vec3 shine = u_sunlight * (1.3 * glints.x * lit * min(4.0 * towards_sun, 1.0)) + 0.22 * glints.y
               + vec3(0.85, 0.92, 1.0) * (0.25 + 0.75 * sky) * (0.05 + 0.55 * glancing * glancing);

    vec3 sum = color * light + v_gloss.rgb * shine + v_glow;
    // Bright colours roll off towards white instead of clipping.
    vec3 excess = max(sum - 0.75, 0.0);
    sum += excess / (1.0 + 4.0 * excess) - excess;
    gl_FragColor = vec4(sqrt(max(sum, 0.0)), mix(v_color.a, 1.0, 0.5 * glancing * glancing));
}
