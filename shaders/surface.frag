#version 450
// Colours a mesh. Writing gl_FragDepth costs the early depth test, so only variants do it.

#include "interface.glsl"
#include "color.glsl"
#include "depth.glsl"
#include "lighting.glsl"
#define VARYING in
#include "surface.glsl"

#ifndef NO_COLOR
layout(location = 0) out vec4 result;
#endif

vec4 material() {
    vec4 color = SUNLIT ? front : tint;
    if (SUNLIT && TWO_SIDED) color.rgb = mix(back, color.rgb, bvec3(gl_FrontFacing));
    if (VERTEX_COLORS) color *= vertex_color;
    if (TEXTURED) color *= texture(base_color, uv);
    return color;
}

vec4 shade(vec4 color) {
    if (LAMPS) {
        color.rgb *= brightness(eye_position, normalize(TWO_SIDED && !gl_FrontFacing ? -eye_normal : eye_normal));
    }
    if (HATCHED) {
        float across = gl_FragCoord.x + cutoff_and_slant.y * gl_FragCoord.y;
        if (mod(across + 0.5, 10.0) < 2.0) color.rgb *= 0.25;
    }
    return of_material(color);
}

// A w-buffer's depth, or a coarse buffer's. It starts from the rasterizer's own depth, which has the
// slope term of the bias in it. The range and the constant term are applied here.
float own_depth() {
    float depth = gl_FragCoord.z;
    if (pass.projection.y != 0.0) {
        depth = depth_at(pass.projection.y / max(depth - pass.projection.x, 1e-20));
    }
    depth = mix(pass.depth_range.x, pass.depth_range.y, depth);
    float bias = pass.bias_constant * step_at(depth);
    if (pass.bias_clamp > 0.0) bias = min(bias, pass.bias_clamp);
    if (pass.bias_clamp < 0.0) bias = max(bias, pass.bias_clamp);
    depth = clamp(depth + bias, 0.0, 1.0);
    return pass.coarse_steps > 0.0 ? round(depth * pass.coarse_steps) / pass.coarse_steps : depth;
}

void main() {
    vec4 color = SHADED || CUTOUT ? material() : vec4(1.0);
#if defined(WRITES_DEPTH) || defined(PEEL)
    float depth = OWN_DEPTH ? own_depth() : gl_FragCoord.z;
    gl_FragDepth = depth;
#endif
    if (STRICT_SCISSOR && any(lessThan(gl_FragCoord.xy, pass.scissor.xy))) discard;
    if (CUTOUT && color.a < cutoff_and_slant.x) discard;

#ifdef PEEL
    // Keep the samples that are nearer than the layer before, by more than storing it rounded it.
    float rounding = pass.depth_step > 0.0 ? 1.5 * pass.depth_step : 0.0;
    int kept = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float before = texelFetch(snapshot, ivec2(gl_FragCoord.xy), i).r;
        if (farness(before) - farness(depth) > rounding) kept |= 1 << i;
    }
    if (kept == 0) discard;
#ifdef MULTISAMPLED
    gl_SampleMask[0] = kept;
#endif
#endif

#ifndef NO_COLOR
    result = SHADED ? shade(color) : flat_color;
#endif
}
