" Vim would otherwise take *.tl for Teal.
autocmd BufNewFile,BufRead *.tl set filetype=tl
