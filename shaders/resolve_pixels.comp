#version 450
// Resolves the samples of a list of pixels, for the host to read. Only adaptive MSAA for CPU devices uses it: see
// src/gpu/lavapipe/resolve.rs.

#include "srgb.glsl"

layout(local_size_x = 64) in;

// Each entry comes with a column and a row of 16 bits each in x. It leaves with that pixel's colour, and the depth of
// its farthest sample.
layout(set = 0, binding = 0, std430) buffer Entries { uvec2 entries[]; };
// Its format is sRGB, so the samples arrive as linear light.
layout(set = 1, binding = 0) uniform sampler2DMS picture;
layout(set = 2, binding = 0) uniform sampler2DMS depths;

layout(constant_id = 0) const int SAMPLES = 4;
layout(constant_id = 1) const bool REVERSED = true;

void main() {
    uint index = gl_WorkGroupID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
    uint place = entries[index].x;
    ivec2 pixel = ivec2(place & 0xffffu, place >> 16);
    vec4 mean = vec4(0.0);
    float farthest = REVERSED ? 1.0 : 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        mean += texelFetch(picture, pixel, i) / float(SAMPLES);
        float depth = texelFetch(depths, pixel, i).r;
        farthest = REVERSED ? min(farthest, depth) : max(farthest, depth);
    }
    entries[index] = uvec2(packUnorm4x8(vec4(to_srgb(mean.rgb), mean.a)), floatBitsToUint(farthest));
}
