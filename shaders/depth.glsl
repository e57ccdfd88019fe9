// Depth as a fragment shader computes it.

// The depth of a surface at this distance along the view axis.
float depth_at(float distance) {
    vec4 c = pass.depth_coefficients;
    return (c.x * distance + c.y) / (c.z * distance + c.w);
}

// The smallest change that the buffer can hold near this depth.
float step_at(float depth) {
    return max(pass.depth_step, abs(depth) * exp2(-23.0));
}

// Grows with distance, whichever way the buffer runs.
float farness(float depth) {
    return pass.far_depth == 0.0 ? -depth : depth;
}
