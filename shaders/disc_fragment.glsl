// Rounds the square of a point to the disc that disc.glsl has worked out.

layout(location = 7) flat in vec3 center_and_radius;

bool is_outside_disc() {
    // A pipeline that runs for each sample gets that sample's position, and must still round alike.
    vec2 offset = floor(gl_FragCoord.xy) + 0.5 - center_and_radius.xy;
    return dot(offset, offset) > center_and_radius.z * center_and_radius.z;
}
