// What the vertex shaders that draw points share. Vulkan draws each point as a square that faces the eye,
// gl_PointSize pixels across, and the fragment shader rounds it.

layout(location = 14) in float radius;
layout(location = 7) flat out vec3 center_and_radius;  // in pixels

// No point of the image is farther than this from the nearest pixel centre, so no disc vanishes.
const float LEAST_RADIUS = 0.71;

// A point's normal in eye space, on the side that the eye sees. One with no normal faces the eye, as its disc does.
vec3 seen_normal(vec3 eye_position) {
    bool is_perspective = pass.clip_from_eye[3][3] == 0.0;
    vec3 turned = unit(normal * normal_matrix), sight = is_perspective ? eye_position : vec3(0.0, 0.0, -1.0);
    return normal == vec3(0.0) ? vec3(0.0, 0.0, 1.0) : faceforward(turned, sight, turned);
}

// The disc's radius in eye space.
float placed_radius() {
    mat4x3 axes = transpose(eye_from_model);
    return radius * max(length(axes[0]), max(length(axes[1]), length(axes[2])));
}

// Gives the point at gl_Position its size.
void size_disc() {
    float pixels = max(placed_radius() / (pass.pixel_size * gl_Position.w), LEAST_RADIUS);
    vec2 center = (gl_Position.xy / gl_Position.w + 1.0) / 2.0 * pass.image_size;
    center_and_radius = vec3(center, pixels);
    gl_PointSize = 2.0 * pixels + 1.0;

    // Vulkan drops the whole point if its centre is outside the image. So a disc that reaches in from there
    // gets a square whose centre is just inside, which still covers all that shows of it.
    vec2 inside = clamp(center, vec2(0.25), pass.image_size - 0.25);
    if (inside != center && distance(inside, center) < pixels) {
        gl_Position.xy = (2.0 * inside / pass.image_size - 1.0) * gl_Position.w;
    }
}
