// A rectangle that covers a point or a segment on screen, turned to lie along it.
#include "passes/raster/corners.glsl"
#include "passes/raster/view.glsl"
#include "primitives/primitive.glsl"

layout(location = 0) flat out uvec2 drawn; // the instance and the element

bool isBeyond(vec4 plane, vec4 a, vec4 b) {
    float slope = length(plane.xyz);
    return dot(plane.xyz, a.xyz) + plane.w < -slope * a.w && dot(plane.xyz, b.xyz) + plane.w < -slope * b.w;
}

// The middle and the half-size, in pixels, of a rectangle around a ball in front of the camera.
vec4 onScreen(vec4 ball) {
    vec4 low = toClip(ball.xyz + ball.w * vec3(-1.0, -1.0, 1.0)),
         high = toClip(ball.xyz + ball.w * vec3(1.0, 1.0, 1.0)),
         farLow = toClip(ball.xyz - ball.w), farHigh = toClip(ball.xyz + ball.w * vec3(1.0, 1.0, -1.0));
    vec4 near = vec4(low.xy / low.w, high.xy / high.w), far = vec4(farLow.xy / farLow.w, farHigh.xy / farHigh.w);
    vec2 least = min(min(near.xy, near.zw), min(far.xy, far.zw)),
         most = max(max(near.xy, near.zw), max(far.xy, far.zw));
    return 0.25 * vec4(most + least, most - least) * vec2(camera.size).xyxy;
}

void main() {
    drawn = uvec2(fetchDrawnRows(uint(gl_InstanceIndex)), uint(gl_VertexIndex) / 6u);
    Instance instance = loadInstance(drawn.x);
    Round ends = loadRound(DRAWN_KIND, drawn.y);
    // A bound on the largest stretch, which is exact unless the matrix shears.
    float stretch = sqrt(largest(absolute(transpose(linearPart(instance)) * linearPart(instance)) * vec3(1.0)));
    vec4 a = vec4(toView(vec4(ends.a.xyz, 1.0) * instance.matrix), stretch * ends.a.w),
         b = vec4(toView(vec4(ends.b.xyz, 1.0) * instance.matrix), stretch * ends.b.w);
    mat4 rows = transpose(raster.toClip);
    vec2 corner = 2.0 * quadCorner() - 1.0;
    gl_Position = vec4(corner, 0.5, 1.0);
    if (a.w + b.w == 0.0 || isBeyond(rows[3] + rows[0], a, b) || isBeyond(rows[3] - rows[0], a, b) ||
        isBeyond(rows[3] + rows[1], a, b) || isBeyond(rows[3] - rows[1], a, b) || isBeyond(rows[3], a, b)) {
        gl_Position = vec4(0.0, 0.0, 0.5, 1.0);
    } else if (isOrthographic() || max(a.z + 1.01 * a.w, b.z + 1.01 * b.w) < 0.0) {
        vec4 from = onScreen(a), to = isTube(DRAWN_KIND) ? onScreen(b) : from;
        vec2 along = unitOr(vec3(to.xy - from.xy, 0.0), vec3(1.0, 0.0, 0.0)).xy, across = vec2(-along.y, along.x);
        vec2 reach = max(from.zw, to.zw) + 0.125; // corners snap to a grid
        vec2 place = (corner.x < 0.0 ? from.xy : to.xy) + corner.x * dot(abs(along), reach) * along +
                     corner.y * dot(abs(across), reach) * across;
        gl_Position.xy = 2.0 * place / vec2(camera.size);
    }
}
