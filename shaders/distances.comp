#version 450
// Linearises depth: turns each stored depth into a distance along the view axis, and the far plane's into 0. It gives the very
// bits that `DistanceTerms::distance` in src/state/depth_buffer.rs gives on the host, so that a frame's depth is the same
// whichever of the two has done it. `precise` forbids fusing a product and a sum, which would round once and not twice.
// It counts on sums and products being rounded to the nearest float, which is usual, although Vulkan 1.0 does not promise it.

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, std430) readonly buffer Stored { float depths[]; };
layout(set = 0, binding = 1, std430) writeonly buffer Readback { float distances[]; };

layout(push_constant) uniform Terms {
    float near, far, span, span_over_near, empty;
    bool projective;
    uint width;  // of the image, which has one row for each row of work groups
    uint first;  // where its distances begin in the read-back buffer
};

// The float nearest to a / b, for positive a and b. Vulkan lets `/` be wrong by 2.5 units in the last place (ULP), so
// this divides the two 24-bit significands, and corrects the quotient by its remainder in exact integers.
float divide_exactly(float a, float b) {
    int a_exponent, b_exponent;
    uint above = uint(ldexp(frexp(a, a_exponent), 24)), below = uint(ldexp(frexp(b, b_exponent), 24));
    // With a ratio from 1 to 2, the quotient has 24 bits too.
    if (above < below) {
        above *= 2;
        a_exponent -= 1;
    }
    // This is surely too small, by up to 16.
    uint quotient = uint(ldexp(float(above) / float(below), 23)) - 8;
    // Both terms overflow 32 bits, but their difference does not, and so comes out right.
    uint remainder = (above << 23) - quotient * below;
    quotient += (2 * remainder + below) / (2 * below);
    return ldexp(float(quotient), a_exponent - b_exponent - 23);
}

float distance_of(float depth) {
    if (depth == empty) return 0.0;
    precise float divisor = 1.0 + abs(empty - depth) * span_over_near;
    precise float proportional = near + span * abs(1.0 - empty - depth);
    return projective ? divide_exactly(far, divisor) : proportional;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    uint index = pixel.y * width + pixel.x;
    if (pixel.x < width) distances[first + index] = distance_of(depths[index]);
}
