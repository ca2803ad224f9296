/** React: wrappers of components, reducers and contexts. Its other hooks need nothing but their declarations. */
import ts from "typescript";
import type { Cell } from "../derive/cells";
import { functionsIn, isThere, type Flow } from "../derive/flow";
import type { Spelling } from "../derive/spelling";
import { keyOf } from "../source";
import { isCallable, wordFor, type Invocation } from "../syntax";
import { NOTHING, isVague, present, type Type } from "../types";
import { imported, isFrom, type Framework } from "./framework";
import { callsOf, setArguments, setCast } from "./schemas";

const WRAPPERS = /^(memo|forwardRef|observer|withRouter)$/;

export function react(): Framework {
  return {
    packages: ["react", "next"],
    modules: ["react"],

    invoke(flow, call, result) {
      const [name, [first, second]] = [wordFor(call.expression) ?? "", call.arguments ?? []];
      if (!first) return false;
      if (WRAPPERS.test(name) || name === "useCallback") flow.of(first).into(result);
      else if (name === "lazy" || name === "dynamic") {
        const [promise, module] = [flow.cells.make(), flow.cells.make()];
        flow.call(flow.of(first), [], first, promise);
        flow.awaits(promise, first, module);
        flow.read(module, "default", first, result);
      } else if (name === "useReducer" && second) reduce(flow, call, result);
      else return false;
      return true;
    },

    name: (_, { symbol }) =>
      symbol?.name === "Element" && isFrom(symbol, "react") ? imported("react", "ReactElement") : undefined,

    finish(spelling, typing) {
      const { flow } = spelling;
      for (const call of callsOf(flow, /^createContext$/)) typeContext(spelling, call);
      for (const call of callsOf(flow, /^useContext$/)) {
        // A context that starts as null is read below its provider, unless the code asks.
        const cell = flow.of(call);
        const isAsked = flow.cells.usesOf([cell]).some(({ kind }) => kind === "tested");
        if (!isAsked && cell.values.some(isThere) && !cell.values.every(isThere))
          flow.draftOf(call).declared.assertions[keyOf(call)] = {};
      }
      for (const call of callsOf(flow, /^forwardRef$/)) {
        const [fn] = call.arguments?.length ? functionsIn(flow.of(call.arguments[0])) : [];
        const [props, ref] = fn?.parameters ?? [];
        const tag = (ref && flow.sourceOf(ref).variable(ref.name)?.references)
          ?.map(({ parent }) => parent.parent)
          .find((node): node is ts.JsxAttribute => ts.isJsxAttribute(node) && node.name.getText() === "ref");
        const element = tag && flow.view.library.elementOf(tag.parent.parent.tagName.getText());
        const type = props && typing.components.propsOf(props);
        if (!element || !type || !isCallable(call.arguments?.[0] as ts.Node)) continue;
        setArguments(flow, call, element, type);
        for (const node of [props, ref]) delete flow.draftOf(fn).declared.annotations[keyOf(node)];
      }
    },
  };
}

function reduce(flow: Flow, call: Invocation, result: Cell): void {
  const { cells, dependencies } = flow;
  const [reducer, initial, make] = (call.arguments ?? []).map((node) => flow.of(node));
  const pair = flow.own("module", call);
  const [state, action] = [cells.member(pair, "0"), cells.make("action")];
  if (make) flow.call(make, [initial], call, state);
  else initial.into(state);
  flow.call(reducer, [state, action], call, state);
  const dispatch = flow.exported("react", "Dispatch");
  const parameter = dispatch?.aliasTypeArguments?.[0];
  if (dispatch && parameter) cells.member(pair, "1").add(dependencies.typed(dispatch, new Map([[parameter, action]])));
  result.add(pair);
}

/** React's declarations want a first value, which JavaScript often leaves out. */
function typeContext(spelling: Spelling, call: Invocation): void {
  const { flow } = spelling;
  if (call.arguments?.length) return;
  const { bindings, signature } = flow.dependencies.instances.get(call) ?? {};
  const cell = signature?.typeParameters && bindings?.get(signature.typeParameters[0]);
  const type: Type = cell ? spelling.of(cell) : NOTHING;
  if (isVague(present(type))) return;
  delete flow.draftOf(call).declared.typeArguments[keyOf(call)];
  setCast(flow, call.expression, {
    kind: "signature",
    parameters: [],
    returns: { type: imported("react", "Context", type) },
  });
}
