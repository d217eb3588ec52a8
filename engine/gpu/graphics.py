"""Graphics pipelines that draw, without vertex buffers, into an image of two floats a sample and a depth."""

from collections.abc import Sequence
from typing import Any

from engine.gpu.api import NULL, Struct, call, ffi, lib, vk
from engine.gpu.buffers import make_image
from engine.gpu.commands import Commands
from engine.gpu.device import Device, Resource
from engine.gpu.pipelines import COMPUTE, DescriptorSet, Layout, shader_stage

VERTEX, FRAGMENT = vk.VK_SHADER_STAGE_VERTEX_BIT, vk.VK_SHADER_STAGE_FRAGMENT_BIT
ALL_STAGES = VERTEX | FRAGMENT | COMPUTE
CULL_MODES = (vk.VK_CULL_MODE_NONE, vk.VK_CULL_MODE_BACK_BIT, vk.VK_CULL_MODE_FRONT_BIT)

# Floats, because Vulkan promises multisampling for them and not for integers.
_COLOR, _DEPTH = vk.VK_FORMAT_R32G32_SFLOAT, vk.VK_FORMAT_D32_SFLOAT
_COLOR_USAGE = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | vk.VK_IMAGE_USAGE_SAMPLED_BIT
_READABLE = vk.VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL
_DEPTH_LAYOUT = vk.VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
_GRAPHICS = vk.VK_PIPELINE_BIND_POINT_GRAPHICS
_AROUND = vk.VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | vk.VK_PIPELINE_STAGE_TRANSFER_BIT
_DRAWING = (
    vk.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT
    | vk.VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT
    | vk.VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT
    | vk.VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT
    | vk.VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT
)
_DRAWN = vk.VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | vk.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT
_LOADED = vk.VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | vk.VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT


def why_not_drawing(device: Device) -> str | None:
    adapter, depth = device.adapter, ffi.new("VkFormatProperties *")
    if not adapter.has_graphics:
        return f"{adapter.name} has no graphics queue"
    lib.vkGetPhysicalDeviceFormatProperties(adapter.handle, _DEPTH, depth)
    if not depth.optimalTilingFeatures & vk.VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT:
        return f"{adapter.name} has no 32-bit depth buffer"
    return None


def can_multisample(device: Device, samples: int) -> bool:
    """Vulkan promises four samples, but a portability layer may not have them for floats this wide."""
    found = ffi.new("VkImageFormatProperties *")
    result = lib.vkGetPhysicalDeviceImageFormatProperties(
        device.adapter.handle, _COLOR, vk.VK_IMAGE_TYPE_2D, vk.VK_IMAGE_TILING_OPTIMAL, _COLOR_USAGE, 0, found
    )
    return result == vk.VK_SUCCESS and bool(
        found.sampleCounts & device.limits.framebufferDepthSampleCounts & samples
    )


class RenderPass(Resource):
    """`fresh` clears the attachments, and `resumed` goes on from an earlier submit."""

    def __init__(self, device: Device, samples: int) -> None:
        super().__init__(device)
        self.samples = samples
        self.fresh, self.resumed = self._create(clears=True), self._create(clears=False)

    def _create(self, clears: bool) -> Any:
        attachments = [
            Struct(
                "VkAttachmentDescription",
                format=format,
                samples=self.samples,
                loadOp=vk.VK_ATTACHMENT_LOAD_OP_CLEAR if clears else vk.VK_ATTACHMENT_LOAD_OP_LOAD,
                storeOp=vk.VK_ATTACHMENT_STORE_OP_STORE,
                stencilLoadOp=vk.VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                stencilStoreOp=vk.VK_ATTACHMENT_STORE_OP_DONT_CARE,
                initialLayout=vk.VK_IMAGE_LAYOUT_UNDEFINED if clears else layout,
                finalLayout=layout,
            )
            for format, layout in ((_COLOR, _READABLE), (_DEPTH, _DEPTH_LAYOUT))
        ]
        subpass = Struct(
            "VkSubpassDescription",
            colorAttachmentCount=1,
            pColorAttachments=[(0, vk.VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL)],
            pDepthStencilAttachment=[(1, _DEPTH_LAYOUT)],
        )
        # These order the pass against all around it, so that the tracer's barriers need no graphics stage.
        outside, reads = 2**32 - 1, vk.VK_ACCESS_SHADER_READ_BIT
        uploaded = vk.VK_ACCESS_TRANSFER_WRITE_BIT | vk.VK_ACCESS_SHADER_WRITE_BIT
        dependencies = [
            (outside, 0, _AROUND | _DRAWING, _DRAWING, uploaded | _DRAWN, reads | _DRAWN | _LOADED),
            (0, outside, _DRAWING, _AROUND, _DRAWN, reads),
        ]
        return self.create(
            "RenderPass",
            attachmentCount=2,
            pAttachments=attachments,
            subpassCount=1,
            pSubpasses=subpass,
            dependencyCount=2,
            pDependencies=dependencies,
        )


class Framebuffer(Resource):
    """Shaders can read its colour after a pass, which clears that to 1."""

    def __init__(self, render_pass: RenderPass, size: tuple[int, int]) -> None:
        super().__init__(render_pass.device)
        self.render_pass, self.size, samples = render_pass, size, render_pass.samples
        _, self._color = make_image(self, size, _COLOR, _COLOR_USAGE, samples)
        usage = vk.VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
        _, depth = make_image(self, size, _DEPTH, usage, samples, vk.VK_IMAGE_ASPECT_DEPTH_BIT)
        self.handle = self.create(
            "Framebuffer",
            renderPass=render_pass.fresh,
            attachmentCount=2,
            pAttachments=[self._color, depth],
            width=size[0],
            height=size[1],
            layers=1,
        )

    def descriptor(self) -> dict[str, Any]:
        return {"pImageInfo": Struct("VkDescriptorImageInfo", imageView=self._color, imageLayout=_READABLE)}


class GraphicsPipeline(Resource):
    """Triangles whose front is anticlockwise. `cull` indexes CULL_MODES. Any thread may make one."""

    def __init__(
        self,
        layout: Layout,
        render_pass: RenderPass,
        shaders: tuple[bytes, bytes],
        constants: Sequence[int],
        cull: int,
        near_is_greater: bool,
    ) -> None:
        super().__init__(layout.device)
        compare = vk.VK_COMPARE_OP_GREATER_OR_EQUAL if near_is_greater else vk.VK_COMPARE_OP_LESS_OR_EQUAL
        info = Struct(
            "VkGraphicsPipelineCreateInfo",
            stageCount=2,
            pStages=[
                shader_stage(self, stage, code, constants)
                for stage, code in zip((VERTEX, FRAGMENT), shaders, strict=True)
            ],
            pVertexInputState=Struct("VkPipelineVertexInputStateCreateInfo"),
            pInputAssemblyState=Struct(
                "VkPipelineInputAssemblyStateCreateInfo", topology=vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
            ),
            pViewportState=Struct("VkPipelineViewportStateCreateInfo", viewportCount=1, scissorCount=1),
            pRasterizationState=Struct(
                "VkPipelineRasterizationStateCreateInfo", cullMode=CULL_MODES[cull], lineWidth=1
            ),
            pMultisampleState=Struct(
                "VkPipelineMultisampleStateCreateInfo", rasterizationSamples=render_pass.samples
            ),
            pDepthStencilState=Struct(
                "VkPipelineDepthStencilStateCreateInfo",
                depthTestEnable=1,
                depthWriteEnable=1,
                depthCompareOp=compare,
            ),
            pColorBlendState=Struct(
                "VkPipelineColorBlendStateCreateInfo",
                attachmentCount=1,
                pAttachments=Struct("VkPipelineColorBlendAttachmentState", colorWriteMask=15),
            ),
            pDynamicState=Struct(
                "VkPipelineDynamicStateCreateInfo",
                dynamicStateCount=2,
                pDynamicStates=[vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR],
            ),
            layout=layout.handle,
            renderPass=render_pass.fresh,
        )
        handle = ffi.new("VkPipeline *")
        call("vkCreateGraphicsPipelines", self.device.handle, NULL, 1, info.pointer, NULL, handle)
        self.handle = self.own("vkDestroyPipeline", handle[0])


class Drawing:
    """A render pass being recorded over the top left `size` of a framebuffer, until `end`."""

    def __init__(
        self,
        commands: Commands,
        target: Framebuffer,
        descriptors: DescriptorSet,
        size: tuple[int, int],
        farthest: float,
        resumes: bool = False,
    ) -> None:
        self._commands, self._bound = commands, None
        area = ((0, 0), size)
        info = Struct(
            "VkRenderPassBeginInfo",
            renderPass=target.render_pass.resumed if resumes else target.render_pass.fresh,
            framebuffer=target.handle,
            renderArea=area,
            clearValueCount=2,
            pClearValues=[{"color": {"float32": (1, 1, 1, 1)}}, {"depthStencil": (farthest, 0)}],
        )
        lib.vkCmdBeginRenderPass(self._commands.handle, info.pointer, vk.VK_SUBPASS_CONTENTS_INLINE)
        lib.vkCmdSetViewport(self._commands.handle, 0, 1, ffi.new("VkViewport *", (0, 0, *size, 0, 1)))
        lib.vkCmdSetScissor(self._commands.handle, 0, 1, ffi.new("VkRect2D *", area))
        lib.vkCmdBindDescriptorSets(
            self._commands.handle, _GRAPHICS, descriptors.layout.handle, 0, 1, descriptors.pointer, 0, NULL
        )

    def draw(self, pipeline: GraphicsPipeline, triangles: range, instances: range) -> None:
        if pipeline.handle is not self._bound:
            self._bound = pipeline.handle
            lib.vkCmdBindPipeline(self._commands.handle, _GRAPHICS, pipeline.handle)
        lib.vkCmdDraw(
            self._commands.handle, 3 * len(triangles), len(instances), 3 * triangles.start, instances.start
        )

    def end(self) -> None:
        lib.vkCmdEndRenderPass(self._commands.handle)
