// Depth, for the shaders that compute it or read it.

// A copy of the depth attachment, from before the current render pass.
#ifdef MULTISAMPLED
layout(set = 2, binding = 0) uniform sampler2DMS snapshot;
#else
layout(set = 2, binding = 0) uniform sampler2D snapshot;
#endif

// The depth of a surface at this distance along the view axis.
float depth_at(float distance) {
    vec4 c = pass.depth_coefficients;
    return (c.x * distance + c.y) / (c.z * distance + c.w);
}

// The inverse of depth_at.
float distance_at(float depth) {
    vec4 c = pass.depth_coefficients;
    return (c.y - c.w * depth) / (c.z * depth - c.x);
}

// The smallest change that the buffer can hold near this depth.
float step_at(float depth) {
    return max(pass.depth_step, abs(depth) * exp2(-23.0));
}

// A measure of depth that grows with distance, whichever way the buffer runs.
float farness(float depth) {
    return pass.far_depth == 0.0 ? -depth : depth;
}
