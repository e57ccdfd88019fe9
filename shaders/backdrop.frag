#version 450

#include "interface.glsl"

layout(location = 0) out vec4 result;

void main() {
    result = PREMULTIPLY ? vec4(pass.paint.rgb, 1.0) * pass.paint.a : pass.paint;
}
