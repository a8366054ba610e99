// Gives a widget's script the model that has its traits and messages. See widgets/scripted.py.

/** @import { Model } from "./types.js" */

/**
 * Makes the default export that anywidget expects of a script.
 * @template Message
 * @param {(context: {model: Model<Message>, el: HTMLElement}) => (() => void) | void} draw
 *   Draws one view of the widget. It may return a function that cleans up after the view.
 */
export function scriptedWidget(draw) {
  return {
    /**
     * Draws one view with the owning widget's model. Returns a function that cleans up.
     * @param {{model: any, el: HTMLElement}} context With anywidget's own model.
     */
    async render({ model: script, el: container }) {
      const owner = await script.widget_manager.get_model(script.get("_owner"));
      /** @type {Model<Message>} */
      const model = {
        id: owner.model_id,
        hasKernel: Boolean(owner.comm),
        widget_manager: script.widget_manager,
        get: (name) => owner.get(name),
        set: (name, value) => owner.set(name, value),
        save_changes: () => owner.save_changes(),
        send: (message) => owner.send(message),
        on: (event, listener) => owner.on(event, listener, model),
      };
      const cleanUp = draw({ model, el: container });
      return () => {
        owner.off(null, null, model);
        cleanUp?.();
      };
    },
  };
}
