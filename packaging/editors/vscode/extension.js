const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const [command, ...args] = workspace.getConfiguration("tl").get("command");
  const fileEvents = workspace.createFileSystemWatcher("**/*.tl");
  const options = { documentSelector: [{ language: "tl" }], synchronize: { fileEvents } };
  client = new LanguageClient("tl", "tlc", { command, args }, options);
  return client.start();
};

exports.deactivate = () => client?.stop();
