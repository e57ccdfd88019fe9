#version 450
// Lists how many of each pixel's samples are marked in the stencil, row by row, for the host to read: 0 for
// none, 1 for some and 2 for all. Only the culling for CPU devices uses it: see
// src/gpu/lavapipe/sample_summary.rs.

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, std430) writeonly buffer Marks { uint marks[]; };
layout(set = 1, binding = 0) uniform usampler2DMS stencil;
layout(push_constant) uniform Area { uint left, top, width; };

layout(constant_id = 0) const int SAMPLES = 4;
layout(constant_id = 1) const uint MARKED_BITS = 1;

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    ivec2 pixel = ivec2(left + min(at.x, width - 1), top + at.y);
    int marked = 0;
    for (int i = 0; i < SAMPLES; i++) marked += int((texelFetch(stencil, pixel, i).r & MARKED_BITS) != 0u);
    if (at.x < width) marks[at.y * width + at.x] = uint(marked > 0) + uint(marked == SAMPLES);
}
