PUBLIC_TOOLS = {"diagnose", "search", "recommend", "thread", "package", "grep", "read", "log", "show"}


async def ask(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text
