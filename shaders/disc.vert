#version 450
// For a point cloud. Vulkan draws each point as a square that faces the eye, gl_PointSize pixels across, and
// disc.frag rounds it. A disc has one colour, so its material and its light are found here.

#define HAS_POINT_SIZE
#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#include "mesh_vertex.glsl"

layout(set = 1, binding = 0) uniform sampler2D base_color_texture;
layout(set = 3, binding = 0) uniform sampler2D emission_texture;

layout(location = 11) in vec2 uv;
layout(location = 12) in vec4 vertex_color;
layout(location = 13) in vec2 kept_alpha;
layout(location = 14) in float radius;

layout(location = 0) flat out vec4 color;
layout(location = 1) flat out vec3 center_and_radius;  // in pixels

// No point of the image is farther than this from the nearest pixel centre, so no disc vanishes.
const float LEAST_RADIUS = 0.71;

// A point's normal in eye space, on the side that the eye sees. One with no normal faces the eye, as its disc does.
vec3 seen_normal(vec3 eye_position) {
    bool is_perspective = pass.clip_from_eye[3][3] == 0.0;
    vec3 turned = unit(normal * normal_matrix), sight = is_perspective ? eye_position : vec3(0.0, 0.0, -1.0);
    return normal == vec3(0.0) ? vec3(0.0, 0.0, 1.0) : faceforward(turned, sight, turned);
}

// A point with no normal is not lit.
float light(vec3 eye_position) {
    if (LIGHT_COUNT == 0 || normal == vec3(0.0)) return 1.0;
    return brightness(eye_position, seen_normal(eye_position));
}

void main() {
    vec3 eye_position = place_vertex(), emission = instance_emission;
    vec4 own = VERTEX_COLORS ? instance_color * vertex_color : instance_color;
    if (TEXTURED) own *= textureLod(base_color_texture, uv, 0.0);
    if (EMISSION_TEXTURED) emission *= textureLod(emission_texture, uv, 0.0).rgb;
    own.rgb = own.rgb * light(eye_position) + emission;
    color = OWN_COLOR ? output_material(own) : output_color(pass.paint);

#ifdef G_BUFFER
    if (WRITES_NORMALS) world_normal = mat3(pass.world_from_eye) * seen_normal(eye_position);
#endif

    mat4x3 axes = transpose(eye_from_model);
    float scale = max(length(axes[0]), max(length(axes[1]), length(axes[2])));
    float pixels = max(radius * scale / (pass.pixel_size * gl_Position.w), LEAST_RADIUS);
    vec2 center = (gl_Position.xy / gl_Position.w + 1.0) / 2.0 * pass.image_size;
    center_and_radius = vec3(center, pixels);
    gl_PointSize = 2.0 * pixels + 1.0;

    // Vulkan drops the whole point if its centre is outside the image. So a disc that reaches in from there
    // gets a square whose centre is just inside, which still covers all that shows of it.
    vec2 inside = clamp(center, vec2(0.25), pass.image_size - 0.25);
    if (inside != center && distance(inside, center) < pixels) {
        gl_Position.xy = (2.0 * inside / pass.image_size - 1.0) * gl_Position.w;
    }
    // A vertex shader cannot discard, but it can put a point where it is clipped.
    if (CUTOUT && (own.a < kept_alpha.x || own.a >= kept_alpha.y)) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
