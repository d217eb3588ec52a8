// A dispatch has an invocation for each item of each mesh. engine/renderer/gpu_scene/rigs.py has the tables.
layout(local_size_x = GROUP_SIZE) in;

uint mesh, item;
uint pose; // its mesh's first texel in POSES

bool findItem() {
    uint index = gl_GlobalInvocationID.y * gl_NumWorkGroups.x * GROUP_SIZE + gl_GlobalInvocationID.x;
    item = index % job.items;
    mesh = index / job.items;
    pose = job.firstPose + mesh * job.poseSize;
    return mesh < job.meshes;
}

uint firstNode() { return fetchPoses(pose).x; }
uint firstTriangle() { return fetchPoses(pose).y; }
uint firstVertex() { return fetchPoses(pose).z; }
