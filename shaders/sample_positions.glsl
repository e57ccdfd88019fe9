// Vulkan's standard sample locations: where in a pixel each sample of MSAA lies.

// In sixteenths of a pixel, from its top left. The patterns of 1, 2, 4, 8 and 16 samples follow one another.
const ivec2 SAMPLE_PATTERNS[31] = ivec2[](
    ivec2(8, 8),
    ivec2(12, 12), ivec2(4, 4),
    ivec2(6, 2), ivec2(14, 6), ivec2(2, 10), ivec2(10, 14),
    ivec2(9, 5), ivec2(7, 11), ivec2(13, 9), ivec2(5, 3), ivec2(3, 13), ivec2(1, 7), ivec2(11, 15), ivec2(15, 1),
    ivec2(9, 9), ivec2(7, 5), ivec2(5, 10), ivec2(12, 7), ivec2(3, 6), ivec2(10, 13), ivec2(13, 11), ivec2(11, 3),
    ivec2(6, 14), ivec2(8, 1), ivec2(4, 2), ivec2(2, 12), ivec2(0, 8), ivec2(15, 4), ivec2(14, 15), ivec2(1, 0));

vec2 sample_position(int index) {
    return vec2(SAMPLE_PATTERNS[SAMPLES - 1 + index]) / 16.0;
}

// MSAA smooths only the edges of triangles. A shader that makes edges of its own follows a value to each sample, by its
// steps to the next column and the next row. `from` is where in the pixel the value was taken.
vec3 at_sample(int index, vec2 from, vec3 value, vec3 across, vec3 down) {
    vec2 way = sample_position(index) - from;
    return SAMPLES == 1 ? value : value + way.x * across + way.y * down;
}
