#version 450

#include "interface.glsl"
#include "color.glsl"

layout(location = 0) out vec4 result;

void main() {
    result = finished(pass.paint);
}
