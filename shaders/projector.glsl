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

// Where in its pixel this fragment's inputs were taken. That is the centre, unless the shader runs once for each sample,
// as one that writes depth does. lavapipe 22 keeps to the centre even then, so the place is found by projecting.
vec2 place_of_inputs() {
    if (!OWN_DEPTH) return vec2(0.5);
    vec4 clip = pass.clip_from_eye * vec4(eye_position, 1.0);
    return (clip.xy / clip.w + 1.0) / 2.0 * pass.image_size - floor(gl_FragCoord.xy);
}
