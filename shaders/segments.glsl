// What the vertex shaders of lines share: each widens a segment into a rectangle of two triangles.

// Two ends for each of the SEGMENTS_PER_DRAW in src/gpu/upload_buffer.rs. An end holds its column
// and row, its distance along the view axis, and its colour or its joint: it is a plan::LineEnd.
layout(set = 0, binding = 1, std140) uniform Segments { uvec4 segment_ends[1024]; };

// Left to its default, this block declares a cull distance, which puts lavapipe on its slow path.
out gl_PerVertex { vec4 gl_Position; };

// The column, the row, the distance and the clip-space w of an end.
vec4 place_of(uvec4 line_end) {
    vec3 place = uintBitsToFloat(line_end.xyz);
    return vec4(place, pass.clip_from_eye[3][3] - pass.clip_from_eye[2][3] * place.z);
}

// This vertex's corner of the rectangle that reaches `radius` pixels around a segment.
vec4 corner_around(vec2 start, vec2 end, float radius) {
    int corner = gl_VertexIndex % 4;
    vec2 along = normalize(end - start), right = vec2(-along.y, along.x);
    vec2 pixel = corner >= 2 ? end + radius * along : start - radius * along;
    pixel += (corner % 2 == 0 ? radius : -radius) * right;
    return vec4(2.0 * pixel / pass.image_size - 1.0, 0.5, 1.0);
}
