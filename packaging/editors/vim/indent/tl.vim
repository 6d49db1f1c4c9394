" Indents blocks while typing. `tlc fmt` does the rest.
if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal autoindent indentexpr=TlIndent() indentkeys=0},o,O
let b:undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'

function! TlIndent() abort
  let skip = 'synIDattr(synID(line("."), col("."), 0), "name") =~# "Comment\\|String"'
  call cursor(v:lnum, 1)
  let opener = searchpair('{', '', '}', 'bW', skip)
  if !opener
    return 0
  endif
  " A signature may take several lines.
  let first = searchpair('{', '', '}', 'bnW', skip) ? indent(opener) : 0
  return first + (getline(v:lnum) =~# '^\s*}' ? 0 : shiftwidth())
endfunction
