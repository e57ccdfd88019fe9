#version 450
// The first half of a separable distance transform; dilate.frag is the second. For each pixel it finds
// the nearest pixel of the same row that is marked in the stencil buffer.
//
// The variant MULTISAMPLED reads a snapshot that has several samples in each pixel.

#include "interface.glsl"
#include "depth.glsl"

// The stencil aspect of the snapshot. Stencil is an integer, so it takes an unsigned sampler.
#ifdef MULTISAMPLED
layout(set = 3, binding = 0) uniform usampler2DMS stencil;
#else
layout(set = 3, binding = 0) uniform usampler2D stencil;
#endif

layout(location = 0) flat in vec4 unused_color;
// The whole part of x is how many columns away the marked pixel is. Its fraction is the share of that
// pixel's samples that are not marked, which tells where the mark's edge lies in it. y is its depth.
layout(location = 0) out vec2 result;

const float NONE = 1e4;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy), found = pixel;
    int found_sample = 0;
    float nearest = NONE;
    // It looks at the columns 0, 1, -1, 2, -2 and so on, and stops when none can be nearer.
    for (int turn = 0; turn <= 2 * REACH && float((turn + 1) / 2) < nearest; turn++) {
        int columns = (turn + 1) / 2;
        // Clamping repeats a pixel at a greater distance, which can never be the nearest.
        int column = clamp(pixel.x + (turn % 2 == 1 ? columns : -columns), pass.area.x, pass.area.z - 1);
        int unmarked = 0, marked_sample = 0;
        for (int i = 0; i < SAMPLES; i++) {
            bool is_marked = (texelFetch(stencil, ivec2(column, pixel.y), i).r & pass.marked_bits) != 0u;
            if (is_marked) marked_sample = i; else unmarked++;
        }
        float distance = float(columns) + float(unmarked) / float(SAMPLES);
        if (unmarked < SAMPLES && distance < nearest) {
            nearest = distance;
            found.x = column;
            found_sample = marked_sample;
        }
    }
    result = vec2(nearest, texelFetch(snapshot, found, SAMPLES > 1 ? found_sample : 0).r);
}
