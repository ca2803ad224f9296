// Judges one kind of rewrite. It shares no code with the rewriter, and takes nothing from it but the texts.

import type ts from "typescript";
import { lineOf, syntaxError } from "../syntax";
import { type Change, namesOf, type Remark, type Rewriting } from "./change";
import { judgeClasses } from "./classes";
import { judgeArrows, judgeParameters } from "./functions";
import { judgeLocals } from "./locals";
import { judgeModules } from "./modules";
import { judgeVariables } from "./variables";

export function judgeRewrite(request: Rewriting): { findings: Remark[]; notes: Remark[] } {
  const findings: Remark[] = [];
  const notes: Remark[] = [];
  const changes = Object.entries(request.after).map(([file, text]): Change => {
    const remark = (reason: string, node?: ts.Node): Remark =>
      node ? { file, reason, line: lineOf(node), at: node.getStart() } : { file, reason, line: 1 };
    return {
      path: file,
      before: namesOf(file, request.before[file]),
      after: namesOf(file, text),
      reject: (reason, site) => void findings.push(remark(reason, site)),
      observe: (reason, node) => void notes.push(remark(reason, node)),
    };
  });
  const broken = changes.filter(({ before, after }) => syntaxError(before.file) || syntaxError(after.file));
  for (const change of broken) change.reject("the rewrite would not parse");
  if (broken.length) return { findings, notes };

  if (request.kind === "modules") judgeModules(request, changes);
  else if (request.kind === "classes") {
    const project = Object.entries({ ...request.before, ...request.after }).map(([file, text]) => namesOf(file, text));
    for (const change of changes) judgeClasses(change, project);
  } else {
    const judges: Record<string, (change: Change) => void> = {
      variables: judgeVariables,
      locals: judgeLocals,
      parameters: judgeParameters,
      arrows: judgeArrows,
    };
    changes.forEach((change) => judges[request.kind](change));
  }
  return { findings, notes };
}
