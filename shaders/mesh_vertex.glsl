// What the vertex shaders of meshes share: placing a vertex. Because they all use this
// one function, every pass agrees on a triangle's depth.
//
// The variant CLIPPED writes gl_ClipDistance. It is a macro because a shader that so much as
// declares that output needs the feature shaderClipDistance. The variant G_BUFFER passes on the id
// and the normal, for the fragment shader to write to a second colour attachment.

layout(location = 0) in vec4 position;  // w is 1 unless the buffer holds one
// These come once for each instance. Its matrices are stored by rows, so vectors go on the left.
layout(location = 1) in mat3x4 eye_from_model;
layout(location = 4) in vec4 instance_color;
layout(location = 5) in vec3 instance_emission;
layout(location = 6) in uint instance_id;
layout(location = 7) in vec3 normal;  // this one comes with each vertex
layout(location = 8) in mat3 normal_matrix;

#ifdef G_BUFFER
layout(location = 8) flat out float id;
layout(location = 9) out vec3 world_normal;
#endif

out gl_PerVertex {
    // Without `invariant`, two pipelines may round differently, and the test EQUAL would fail.
    invariant vec4 gl_Position;
#ifdef CLIPPED
    float gl_ClipDistance[1];
#endif
#ifdef HAS_POINT_SIZE
    float gl_PointSize;
#endif
};

// Sets gl_Position and what the G-buffer takes, and returns the vertex in eye space.
vec3 place_vertex() {
    vec4 eye = vec4(position * eye_from_model, position.w);
    gl_Position = pass.clip_from_eye * eye;
#ifdef CLIPPED
    gl_ClipDistance[0] = dot(pass.clip_plane, eye);
#endif
#ifdef G_BUFFER
    id = float(instance_id);
    if (WRITES_NORMALS) world_normal = mat3(pass.world_from_eye) * unit(normal * normal_matrix);
#endif
    return eye.xyz;
}
