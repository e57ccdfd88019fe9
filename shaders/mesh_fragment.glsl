// What the fragment shaders of meshes share: the G-buffer, and the work on depth that a rasterizer cannot do.
//
// A shader that writes gl_FragDepth anywhere loses the early depth test, so that is left to variants:
//   WRITES_DEPTH         for a w-buffer, or to imitate a buffer of few bits
//   PEEL                 for depth peeling: it also drops what is not nearer than the snapshot
//   PEEL + MULTISAMPLED  the same, where the snapshot has several samples in each pixel
//
// The variant COLLECT appends each sample that passes the tests to a list: see src/plan/fragments.rs.

#include "depth.glsl"

#ifdef G_BUFFER
layout(location = 8) flat in float id;
layout(location = 9) in vec3 world_normal;
layout(location = 1) out vec4 g_buffer;
#endif

// The variant G_BUFFER writes the id, and the normal of the side that is seen, to the second colour attachment.
void identify_fragment() {
#ifdef G_BUFFER
    vec3 normal = WRITES_NORMALS ? unit(gl_FrontFacing ? world_normal : -world_normal) : vec3(0.0);
    g_buffer = vec4(id, normal);
#endif
}

// A w-buffer's depth, or a coarse buffer's. It starts from the rasterizer's own depth, which has the
// slope term of the bias in it. The viewport's range and the constant term are applied here.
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

// One bit for each sample where this depth is nearer than the snapshot's. A fixed-point buffer has
// rounded the last layer's depth, and that layer must not pass again by the rounding alone.
int samples_nearer_than_snapshot(float depth) {
    float rounding = 1.5 * pass.depth_step;
    int nearer = 0;
    for (int i = 0; i < SAMPLES; i++) {
        float stored = texelFetch(snapshot, ivec2(gl_FragCoord.xy), i).r;
        float gap = farness(stored) - farness(depth);
        if (pass.peel_keeps_ties ? gap >= -rounding : gap > rounding) nearer |= 1 << i;
    }
    return nearer;
}

// In the plain variant this does nothing, and the fixed-function tests decide alone.
void test_fragment() {
#if defined(WRITES_DEPTH) || defined(PEEL)
    float depth = OWN_DEPTH ? own_depth() : gl_FragCoord.z;
    gl_FragDepth = depth;
#endif
#ifdef PEEL
    int kept = samples_nearer_than_snapshot(depth);
    if (kept == 0) discard;
#ifdef MULTISAMPLED
    gl_SampleMask[0] = kept;
#endif
#endif
    if (SCISSOR_IN_SHADER && any(lessThan(gl_FragCoord.xy, vec2(pass.area.xy)))) discard;
}

#ifdef COLLECT
// A shader that writes to memory runs before the depth and stencil tests, unless it asks for them first.
layout(early_fragment_tests) in;
layout(set = 0, binding = 2, std430) buffer FragmentList {
    uint fragment_count;  // it goes on counting when the list is full, so that the host can make room
    writeonly uvec4 fragments[];
};
#endif

void collect_fragment(vec4 color) {
#ifdef COLLECT
    uint index = atomicAdd(fragment_count, 1);
    uint place = uint(gl_FragCoord.y) << 18 | uint(gl_FragCoord.x) << 4 | uint(gl_SampleID);
    uvec4 fragment = uvec4(place, floatBitsToUint(gl_FragCoord.z), packHalf2x16(color.rg), packHalf2x16(color.ba));
    if (index < uint(fragments.length())) fragments[index] = fragment;
#endif
}
