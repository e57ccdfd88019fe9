#version 450
// Paints those samples of a pixel that a dot is for.

layout(location = 0) flat in vec4 color;
layout(location = 1) flat in uint samples;
layout(location = 0) out vec4 result;

void main() {
    gl_SampleMask[0] = int(samples);
    result = color;
}
