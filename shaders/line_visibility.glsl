// Whether a point of a line is visible.
//
// A wide line sticks into the faces beside it, so testing each fragment's own depth eats into it,
// and a bias large enough to stop that lets hidden lines through. Here the whole width shares the
// fate of a point on the centre line, where the bias need only cover rounding.

#include "depth.glsl"
#include "sample_positions.glsl"

// Where the depth of sample 0 was taken.
vec2 first_sample() {
    vec2 place = sample_position(0);
    return MIRRORED_SAMPLES ? vec2(1.0 - place.x, place.y) : place;
}

float stored(vec2 texel) {
    return farness(texelFetch(snapshot, ivec2(clamp(texel, vec2(0.0), pass.image_size - 1.0)), 0).r);
}

// Whether a point is no farther than the scene there. `pixel_depth` is the depth that a surface at
// 45 degrees gains across one pixel.
bool shows(vec2 point, float depth, float pixel_depth) {
    float biased = farness(depth + pass.bias_constant * step_at(depth) + pass.bias_slope * pixel_depth);
    vec2 at = point - first_sample();
    float between = 0.0;
    bool is_in_front = false;
    for (int i = 0; i < 4; i++) {
        // The point lies between four samples. Follow the surface from each, along its own slope:
        // that is exact for both walls of a crease.
        vec2 corner = vec2(i & 1, i >> 1), texel = floor(at) + corner, outward = 2.0 * corner - 1.0;
        vec2 offset = abs(at - texel);
        float here = stored(texel);
        // With no bias, the line is simply tested against the nearest sample.
        if (pass.bias_slope == 0.0 && max(offset.x, offset.y) <= 0.5) return biased <= here;
        vec2 slope = here - vec2(stored(texel + vec2(outward.x, 0.0)), stored(texel + vec2(0.0, outward.y)));
        // A slope that is measured across a silhouette means nothing, so trust it only so far.
        float change = clamp(dot(slope, offset), -16.0 * pixel_depth, 3.0 * pixel_depth);
        is_in_front = is_in_front || (pass.bias_slope != 0.0 && biased <= here + change);
        // Along the silhouette of something well in front, one sample or another looks past it, and a hidden
        // line would show as a fringe. There the nearest sample decides alone.
        float well_in_front = 16.0 * pixel_depth + 3.0 * max(abs(slope.x), abs(slope.y)) + 4.0 * step_at(depth);
        if (max(offset.x, offset.y) <= 0.5 && biased - here > well_in_front) return false;
        between += here * (1.0 - offset.x) * (1.0 - offset.y);
    }
    // `between` is exact for a plane at any angle.
    return is_in_front || biased <= between;
}

// The depth to test for the point a share `t` of the way along a segment. The verdict goes to the
// depth test as the near or the far plane, so that a pass can choose the visible parts or the hidden
// ones by its comparison.
float ribbon_depth(vec4 start, vec4 end, float t) {
    // It is 1/w that varies evenly across the image.
    float w = 1.0 / mix(1.0 / start.w, 1.0 / end.w, t);
    float away = w * mix(start.z / start.w, end.z / end.w, t), pixel = w * pass.pixel_size;
    if (OWN_DEPTH) return clamp(depth_at(away + pass.ribbon_setback * pixel), 0.0, 1.0);
    float depth = depth_at(away);
    bool visible = shows(mix(start.xy, end.xy, t), depth, abs(depth_at(away + pixel) - depth));
    return visible ? 1.0 - pass.far_depth : pass.far_depth;
}
