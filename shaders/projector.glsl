// What the fragment shaders that follow projector.vert share.

#include "disc_fragment.glsl"

layout(location = 0) in vec3 eye_position;
layout(location = 1) in vec3 eye_normal;
layout(location = 2) flat in vec4 base_color;
layout(location = 3) flat in float disc_radius;

// The shading normal of the side that is seen.
vec3 seen_normal() {
    return unit(gl_FrontFacing ? eye_normal : -eye_normal);
}

// Where a point lies in the projector's cube: x and y across its image, and z away from it.
vec3 projected(vec3 point) {
    return (pass.cube_from_eye * vec4(point, 1.0)).xyz;
}

// The share of this pixel in which `value` is above zero. MSAA smooths only the edges of triangles, so an edge
// that a shader makes is smoothed by how fast the value changes from pixel to pixel.
float share_above_zero(float value) {
    return SAMPLES == 1 ? step(0.0, value) : clamp(0.5 + value / max(fwidth(value), 1e-12), 0.0, 1.0);
}
