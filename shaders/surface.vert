#version 450
// Places a mesh. Every pass that draws one uses this shader, so they all agree on its depth.

#include "interface.glsl"
#include "color.glsl"
#include "lighting.glsl"
#define VARYING out
#include "surface.glsl"

layout(location = 0) in vec4 position;  // w is 1 unless the buffer holds one
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 in_uv;
layout(location = 3) in vec4 in_color;
// One Placement for each instance. Its matrices are stored by rows, so vectors go on the left.
layout(location = 4) in mat3x4 eye_from_model;
layout(location = 7) in mat3 normal_matrix;
layout(location = 10) in vec4 instance_color;
layout(location = 11) in vec4 instance_id;
layout(location = 12) in vec2 instance_cutoff_and_slant;

out gl_PerVertex {
    // Without `invariant`, two pipelines may round differently, and EQUAL would fail.
    invariant vec4 gl_Position;
#ifdef CLIPPED
    float gl_ClipDistance[1];
#endif
#ifdef POINTS
    float gl_PointSize;
#endif
};

void main() {
    vec4 eye = vec4(position * eye_from_model, position.w);
    gl_Position = pass.clip_from_eye * eye;
#ifdef CLIPPED
    gl_ClipDistance[0] = dot(pass.clip_plane, eye);
#endif
#ifdef POINTS
    gl_PointSize = 1.0;
#endif

    if (!SHADED) flat_color = ID_COLOR ? instance_id : OWN_COLOR ? of_material(instance_color) : finished(pass.paint);
    if (SHADED || CUTOUT) {
        if (!SUNLIT) tint = instance_color;
    }
    if (TEXTURED) uv = in_uv;
    if (VERTEX_COLORS) vertex_color = in_color;
    if (CUTOUT || HATCHED) cutoff_and_slant = instance_cutoff_and_slant;
    if (LIGHT_COUNT > 0) {
        vec3 n = normal * normal_matrix;
        n *= inversesqrt(max(dot(n, n), 1e-30));
        if (LAMPS) {
            // The way to a lamp changes across a face, so its light is found for each fragment.
            eye_position = eye.xyz;
            eye_normal = n;
        } else {
            front = vec4(instance_color.rgb * brightness(eye.xyz, n), instance_color.a);
            if (TWO_SIDED) back = instance_color.rgb * brightness(eye.xyz, -n);
        }
    }
}
