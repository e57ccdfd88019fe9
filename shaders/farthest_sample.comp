#version 450
// Lists the depth of each pixel's farthest sample, row by row, for the host to read. Only the culling
// for CPU devices uses it: see src/gpu/lavapipe/sample_summary.rs.

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, std430) writeonly buffer Depths { float depths[]; };
layout(set = 1, binding = 0) uniform sampler2DMS snapshot;
layout(push_constant) uniform Area { uint left, top, width; };

layout(constant_id = 0) const int SAMPLES = 4;
layout(constant_id = 1) const bool REVERSED = true;

void main() {
    uvec2 at = gl_GlobalInvocationID.xy;
    ivec2 pixel = ivec2(left + min(at.x, width - 1), top + at.y);
    float farthest = REVERSED ? 1.0 : 0.0;
    for (int i = 0; i < SAMPLES; i++) {
        float depth = texelFetch(snapshot, pixel, i).r;
        farthest = REVERSED ? min(farthest, depth) : max(farthest, depth);
    }
    if (at.x < width) depths[at.y * width + at.x] = farthest;
}
