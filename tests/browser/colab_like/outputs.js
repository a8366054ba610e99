// One cell's outputs, and a widget manager that makes each model when it is first needed.
// The controls and their style sheet are those that ipywidgets ships for the classic notebook.

const WIDGET = "application/vnd.jupyter.widget-view+json";
const { comms, request } = /** @type {any} */ (parent);

/** @type {any[]} ipywidgets' module, and then anywidget's. */
const modules = [];
const ignore = () => {};
// As much of RequireJS and of the classic notebook as those two need to load.
Object.assign(window, {
  Jupyter: { version: "6.5.0" },
  requirejs: Object.assign(
    (/** @type {string[]} */ names, /** @type {Function} */ use) => {
      const outputs = { OutputArea: { prototype: { register_mime_type: ignore } } };
      const notebook = { container: { on: ignore } };
      if (names.includes("base/js/events")) use({ notebook }, { on: ignore }, outputs);
    },
    { config: ignore },
  ),
  define(/** @type {string[]} */ _, /** @type {Function} */ make) {
    modules.push(make(modules[0] ?? { uri: location.href }));
    modules.at(-1).load_ipython_extension?.();
  },
});

/** @param {string} id */
function commOf(id) {
  /** @param {string} kind */
  const listenFor = (kind) => (/** @type {Function} */ listener) =>
    comms.get(id).listeners.push((/** @type {any} */ message) => {
      if (message.header.msg_type === kind) listener(structuredClone(message));
    });
  return {
    comm_id: id,
    on_msg: listenFor("comm_msg"),
    on_close: listenFor("comm_close"),
    close: ignore,
    send(/** @type {unknown} */ data, /** @type {any} */ callbacks) {
      request("comm_msg", { comm_id: id, data }).then(() =>
        callbacks?.iopub?.status?.({ content: { execution_state: "idle" } }),
      );
    },
  };
}

/**
 * @param {string} module
 * @param {string} name
 */
const classOf = (module, name) => modules[Number(module === "anywidget")][name];

/** @param {string} id */
async function makeModel(id) {
  const { state, listeners } = comms.get(id);
  const Model = classOf(state._model_module, state._model_name);
  /** @type {unknown[]} */
  const meanwhile = [];
  const own = listeners.push((/** @type {unknown} */ message) => meanwhile.push(message)) - 1;
  const attributes = await Model._deserialize_state(structuredClone(state), manager);
  listeners[own] = ignore;
  const first = listeners.length;
  const model = new Model(attributes, { widget_manager: manager, model_id: id, comm: commOf(id) });
  for (const message of meanwhile) for (const hear of listeners.slice(first)) hear(message);
  return model;
}

/** @type {Map<string, Promise<any>>} */
const models = new Map();
const manager = {
  callbacks: () => ({}),
  inline_sanitize: String,
  /** @param {string} id */
  get_model(id) {
    if (!models.has(id)) models.set(id, makeModel(id));
    return models.get(id);
  },
  /** @param {any} model */
  async create_view(model, options = {}) {
    const View = classOf(model.get("_view_module"), model.get("_view_name"));
    const view = new View({ model, options });
    view.listenTo(model, "destroy", view.remove);
    await view.render();
    return view;
  },
};

/**
 * @param {any} content
 * @returns {(content: any) => void} Updates it.
 */
function addOutput(content) {
  const place = document.body.appendChild(document.createElement("div"));
  const show = async (/** @type {any} */ { data, metadata }) => {
    if (!data[WIDGET]) {
      place.innerHTML = data["text/html"] ?? "";
      return;
    }
    if (!metadata[WIDGET]?.colab) throw new Error("This output names no custom widget manager.");
    const view = await manager.create_view(await manager.get_model(data[WIDGET].model_id));
    place.append(view.el);
    view.luminoWidget.processMessage({ type: "after-attach" });
  };
  show(content);
  return show;
}

Object.assign(window, { addOutput });
