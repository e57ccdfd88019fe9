// What the fragment shaders that follow projector.vert share.

#include "disc_fragment.glsl"
#include "sample_positions.glsl"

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
