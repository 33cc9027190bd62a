"""What should I install on this GPU, and does the release that I have in mind work there?"""

from aiohttp import web

from bot.server.web.site import installs
from bot.server.web.site.context import in_worker
from bot.server.web.site.forms import parse
from bot.server.web.site.rendering import render
from knowledge.base import UserError
from knowledge.platforms import platforms
from knowledge.platforms.builds import PACKAGES
from knowledge.platforms.recommend import known_pythons, known_runtimes, known_versions

routes = web.RouteTableDef()


@routes.get("/compatibility")
@in_worker
def compatibility(request: web.Request) -> web.Response:
    wish = parse(installs.Wish, request.query).completed()
    try:
        answer, mistake = installs.answer(wish), None
    except UserError as error:
        answer, mistake = None, str(error)
    response = render(
        request,
        "compatibility.html",
        form=wish,
        answer=answer,
        mistake=mistake,
        gpus=[device.name for platform in platforms() for device in platform.devices()],
        builds={name: (label, known_versions(name)) for name, label in PACKAGES.items()},
        runtimes={platform.toolkit_title: known_runtimes(platform) for platform in platforms()},
        pythons=known_pythons(),
    )
    response.set_status(400 if mistake else 200)
    return response
