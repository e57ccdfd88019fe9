// How far a fragment is from the edges of its triangle.

#include "sample_positions.glsl"

// Two barycentric coordinates, and the clip-space w.
layout(location = 2) in vec3 barycentric_and_w;

// One bit for each sample that lies within half a line's width of an edge.
int inked_samples() {
    // Perspective makes an attribute over w, and not the attribute itself, vary evenly across the image. Each of these
    // is also 0 along one edge, so its value over its gradient is the distance to that edge, in pixels.
    vec2 two = barycentric_and_w.xy;
    vec3 height = vec3(two, 1.0 - two.x - two.y) * (1.0 / barycentric_and_w.z);
    vec3 across = dFdx(height), down = dFdy(height);
    vec3 squared_limit = 0.25 * pass.width * pass.width * (across * across + down * down);
    int inked = 0;
    for (int i = 0; i < SAMPLES; i++) {
        vec3 here = at_sample(i, vec2(0.5), height, across, down);
        if (any(lessThanEqual(here * abs(here), squared_limit))) inked |= 1 << i;
    }
    return inked;
}
