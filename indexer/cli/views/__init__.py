"""`picdex view`: making, showing and editing directories."""

from typer import Typer

from indexer.cli.views import editing, making, showing

app = Typer(help="Make, show and edit directories of the collection.", no_args_is_help=True, rich_markup_mode=None)
app.command()(making.create)
app.command("list")(showing.list_views)
app.command("show")(showing.show_view)
for command in (making.delete, editing.share, editing.publish, showing.export):
    app.command()(command)
app.command("import")(making.import_file)
for edit in (editing.rename, editing.merge, editing.move, editing.hide):
    app.command()(edit)
app.command("undo")(editing.undo_edit)
