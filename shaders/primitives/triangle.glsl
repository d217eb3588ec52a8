// Triangles. A BLAS holds them in their mesh's space, or merged in the scene's; watertight.glsl meets them.
#include "lib/geometry/attributes.glsl"
#include "lib/warps.glsl"

const bool HAS_INSTANCES = (PRIMITIVE_KINDS & 1u << PRIMITIVE_TRIANGLES) != 0u;

struct Triangle {
    mat3 corners;
    uint face;
    uint instanceId; // NONE when the corners are in an instance's space
    bool isReversed; // merged from a mirrored instance, so that its front winds clockwise
};

Triangle loadTriangle(uint index) {
    uvec4 a = fetchTriangles(3u * index), b = fetchTriangles(3u * index + 1u),
          c = fetchTriangles(3u * index + 2u);
    return Triangle(mat3(uintBitsToFloat(a.xyz), uintBitsToFloat(b.xyz), uintBitsToFloat(c.xyz)), a.w, b.w,
                    c.w != 0u);
}

// As long as twice the area.
vec3 windingNormal(mat3 corners) { return cross(corners[1] - corners[0], corners[2] - corners[0]); }

// How far along a ray rounding can set two coincident faces apart. A back face counts as that much farther,
// so that of two which point opposite ways every ray meets the one that faces it.
float backFaceDelay(vec3 corner, vec3 normal, vec3 origin, float approach) {
    return SAFETY * (dot(abs(normal), abs(corner) + abs(origin)) / abs(approach));
}

// Within a mesh only parallel faces coincide. At a crease, the delay would let rays out of a closed one.
float slantOf(vec3 normal, float approach) { return abs(approach) / largest(abs(normal)); }
bool areParallel(float slant, float other) { return abs(slant - other) <= 1e-3 * slant; }

// Hanika 2021, "Hacking the Shadow Terminator": the point's lift to each corner's tangent plane.
vec3 bulgeAt(mat3 normals, mat2x3 edges, vec3 weights) {
    vec3 point = edges * weights.yz;
    vec3 below =
        vec3(dot(point, normals[0]), dot(point - edges[0], normals[1]), dot(point - edges[1], normals[2]));
    return -(normals * (weights * min(below, 0.0)));
}

void addTangents(inout SurfaceInteraction interaction, Instance instance, Attributes found, mat2x3 edges,
                 float area) {
    vec2 a = found.uvs[0][1] - found.uvs[0][0], b = found.uvs[0][2] - found.uvs[0][0];
    vec2 c = found.uvs[1][1] - found.uvs[1][0], d = found.uvs[1][2] - found.uvs[1][0];
    vec2 uvAreas = vec2(a.x * b.y - a.y * b.x, c.x * d.y - c.y * d.x);
    interaction.uvDensity = abs(uvAreas) / area;
    interaction.hasOwnTangents = found.tangent.xyz != vec3(0.0);
    if (interaction.hasOwnTangents) {
        bool flipped = found.tangent.w < 0.0 != ((instance.meshFlags & MESH_MIRRORED) != 0u);
        vec3 tangent = linearPart(instance) * found.tangent.xyz;
        interaction.tangents[0] = interaction.tangents[1] =
            mat2x3(tangent, cross(interaction.shadingNormal, tangent) * (flipped ? -1.0 : 1.0));
    } else {
        interaction.tangents[0] = edges * (mat2(b.y, -a.y, b.x, -a.x) * sign(uvAreas.x));
        interaction.tangents[1] = edges * (mat2(d.y, -c.y, d.x, -c.x) * sign(uvAreas.y));
    }
}

Coordinates triangleCoordinates(Instance instance, uint face, vec3 weights) {
    return triangleAttributes(instance, face, weights).at;
}

SurfaceInteraction triangleInteraction(Ray ray, Hit hit, Instance instance) {
    Triangle triangle = loadTriangle(hit.primitive);
    mat3 toWorld = linearPart(instance), toShape = inverseOf(toWorld);
    vec3 corner = triangle.corners[0];
    mat2x3 edges = mat2x3(triangle.corners[1] - corner, triangle.corners[2] - corner);
    vec3 reach = max(abs(corner), max(abs(triangle.corners[1]), abs(triangle.corners[2])));
    bool isInstanced = HAS_INSTANCES && triangle.instanceId == NONE;
    if (isInstanced) {
        corner = vec4(corner, 1.0) * instance.matrix;
        edges = toWorld * edges;
        reach = absolute(toWorld) * reach + abs(translation(instance));
    }
    vec3 spanned = cross(edges[0], edges[1]);
    SurfaceInteraction interaction;
    interaction.kind = PRIMITIVE_TRIANGLES;
    interaction.face = triangle.face;
    interaction.normal = unitOr(spanned, -ray.direction);
    float area = max(dot(spanned, interaction.normal), 1e-37);
    if ((instance.meshFlags & MESH_MIRRORED) != 0u) interaction.normal = -interaction.normal;

    // Kept inside the edges by more than rounding, or the point could lie behind the next wall.
    float size = largest(max(abs(edges[0]), abs(edges[1])));
    float margin = min(4.0 * SAFETY * largest(reach) * size / area, 1.0 / 64.0);
    vec3 weights = weightsOf(hit.barycentrics), inner = max(weights, margin);
    vec3 offset = edges * (inner.yz / sum(inner));
    interaction.position = corner + offset;
    interaction.distance = dot(interaction.position - ray.origin, ray.direction);
    if (size > 64.0 * (abs(interaction.distance) + largest(abs(ray.origin)))) {
        // On so large a triangle the weights are coarser than the ray's own arithmetic.
        float t = dot(interaction.normal, corner - ray.origin) / dot(interaction.normal, ray.direction);
        // Its longest side is a ground plane's diagonal, where no wall stands and a margin would shift
        // shadows.
        vec3 sides = vec3(length(edges[1] - edges[0]), length(edges[1]), length(edges[0]));
        if (t > 0.0 && t < size && smallest(weights + step(largest(sides), sides)) > margin) {
            interaction.distance = t;
            interaction.position = ray.origin + t * ray.direction;
        }
    }
    vec3 normalError = abs(edges[0].yzx * edges[1].zxy) + abs(edges[0].zxy * edges[1].yzx);
    float error = dot(abs(interaction.normal), reach) + dot(normalError, abs(offset)) / area +
                  abs(interaction.distance);
    if (isInstanced) error += transformError(instance, toShape, interaction.position, interaction.normal);
    interaction.rayOffset = SAFETY * error;

    Attributes found = triangleAttributes(instance, triangle.face, weights);
    interaction.local = toShape * (interaction.position - translation(instance));
    interaction.coordinates = found.at;
    interaction.shadingNormal = interaction.normal;
    interaction.bulge = vec3(0.0);
    interaction.tangents[0] = interaction.tangents[1] = mat2x3(0.0);
    interaction.hasOwnTangents = false;
    interaction.uvDensity = vec2(0.0);
    if (HAS_ATTRIBUTES && (instance.meshFlags & MESH_NORMALS) != 0u) {
        mat3 normals = mat3(unitOr(found.normals[0] * toShape, interaction.normal),
                            unitOr(found.normals[1] * toShape, interaction.normal),
                            unitOr(found.normals[2] * toShape, interaction.normal));
        interaction.shadingNormal = unitOr(normals * weights, interaction.normal);
        if (dot(interaction.shadingNormal, interaction.normal) < 0.0) {
            interaction.shadingNormal = -interaction.shadingNormal;
            normals = -normals;
        }
        interaction.bulge =
            bulgeAt(dot(interaction.normal, ray.direction) > 0.0 ? -normals : normals, edges, weights);
    }
    if (HAS_TEXTURES) addTangents(interaction, instance, found, edges, area);
    return interaction;
}

float trianglePdf(LightShape shape, vec3 direction, float distance) {
    return 2.0 * square(distance) / max(abs(dot(windingNormal(shape.corners), direction)), 1e-37);
}

ShapeSample sampleTriangle(LightShape shape, vec3 position, vec2 u) {
    vec3 place = weightsOf(toTriangle(u)), corner = shape.corners[0];
    mat2x3 edges = mat2x3(shape.corners[1] - corner, shape.corners[2] - corner);
    vec3 toLight = corner - position + edges * place.yz,
         normal = unitOr(cross(edges[0], edges[1]), vec3(0.0));
    float distance = length(toLight), cosine = -dot(normal, toLight) / distance;
    float error = 2.0 * SAFETY * (largest(abs(corner)) + largest(abs(edges[0]) + abs(edges[1])) + distance);
    vec3 direction = toLight / distance;
    float reach = distance - error / max(abs(cosine), 1e-4);
    return ShapeSample(direction, reach, trianglePdf(shape, direction, distance), place,
                       cosine > 0.0 != shape.isMirrored);
}

ShapePoint pointOnTriangle(LightShape shape, vec2 u) {
    vec3 place = weightsOf(toTriangle(u)), spanned = windingNormal(shape.corners);
    vec3 normal = unitOr(spanned, vec3(0.0, 1.0, 0.0)), position = shape.corners * place;
    float rayOffset = 2.0 * SAFETY * dot(abs(normal), absolute(shape.corners) * vec3(1.0)) +
                      1e-4 * sqrt(dot(spanned, normal));
    return ShapePoint(position, shape.isMirrored ? -normal : normal, rayOffset, 2.0 / dot(spanned, normal),
                      place);
}
